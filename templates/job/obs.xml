{% set own = observation or {} -%}
{% set pointing_ra, pointing_dec = own.get("ra_deg", ra), own.get("dec_deg", dec) -%}
{% set first, last = own.get("tstart", tstart), own.get("tstop") or tstop -%}
<observation id="{{ own.get("id", 0) }}" name="{{ own.get("target_name") or own.get("name") }}" instrument="{{ own.get("instrument") }}">
  <parameter name="Pointing" ra="{{ pointing_ra }}" dec="{{ pointing_dec }}" frame="fk5" unit="deg"/>
  <parameter name="GoodTimeIntervals" tstartreal="{{ first }}" tendreal="{{ last }}" tstartplanned="{{ first }}" tendplanned="{{ last }}" timeunit="{{ timerefunit }}" timesys="{{ timerefname }}"/>
  <parameter name="RegionOfInterest" ra="{{ pointing_ra }}" dec="{{ pointing_dec }}" rad="{{ own.get("fov_radius_deg") }}" frame="fk5" unit="deg"/>
  <parameter name="Deadtime" deadc="{{ parameters.get("deadc", 1) }}"/>
  <parameter name="Calibration" database="{{ parameters.get("caldb") }}" response="{{ parameters.get("irf") }}"/>
  <parameter name="Energy" emin="{{ emin }}" emax="{{ emax }}"/>
</observation>
