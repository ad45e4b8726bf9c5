<run id="3" format="1">
  <parameter name="RegionOfInterest" ra="83.6" dec="22" skypositiontype="4" radius="" AlertContour="None" frame="fk5" unit="deg"/>
  <parameter name="TimeIntervals" tmin="2030-01-01T00:00:45.000000Z" tmax="2030-01-01T00:00:55.000000Z" t0="2030-01-01T00:00:50.000000Z" timeunit="iso" timesys="utc"/>
  <parameter name="ScienceToolReference" timestart="51544.5" timeunit="iso" timesys="utc" timeref="LOCAL" skyframe="fk5" skyframeunit="deg"/>
  <parameter name="Energy" emin="None" emax="None" energyBinID=""/>
  <parameter name="DirectoryList" run="/srv/rtapipe/jobs/0000/3-1/" results="/srv/rtapipe/jobs/0000/3-1/" runprefix="T820540845_820540855_ENone_None_P184.553254_-5.818029"/>
  <parameter name="AlertInfo" triggerid="burst-1" seqnum="0" contname="None" notice_type="notice"/>
  <parameter name="Job" id="3" attempt="1" analysis_type="prompt" origin="live" tstart="2030-01-01T00:00:45.000000Z" tstop="2030-01-01T00:00:55.000000Z" ra_deg="83.6" dec_deg="22.0"/>
  <parameter name="Tool" title="count" wrapper="/srv/rtapipe/count.py" home="/srv/rtapipe"/>
  <parameter name="Parameters" values="{}"/>
  <parameter name="Event" trigger_id="burst-1" instrument="example.org/monitor" role="observation" notice_type="notice" revision="0" ra_deg="83.6" dec_deg="22.0" error_deg="1.0" time="2030-01-01T00:00:50.000000Z"/>
  <parameter name="Input.1" data_type="counts" uri="early.txt" observation="night" version="0" tstart="2030-01-01T00:00:45.000000Z" tstop="2030-01-01T00:00:55.000000Z"/>
</run>
