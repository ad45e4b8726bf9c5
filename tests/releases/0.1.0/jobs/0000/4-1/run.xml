<run id="4" format="1">
  <parameter name="RegionOfInterest" ra="None" dec="None" skypositiontype="" radius="" AlertContour="None" frame="fk5" unit="deg"/>
  <parameter name="TimeIntervals" tmin="2030-01-01T00:00:00.000000Z" tmax="2030-01-01T00:01:00.000000Z" t0="2030-01-01T00:00:00.000000Z" timeunit="iso" timesys="utc"/>
  <parameter name="ScienceToolReference" timestart="51544.5" timeunit="iso" timesys="utc" timeref="LOCAL" skyframe="fk5" skyframeunit="deg"/>
  <parameter name="Energy" emin="None" emax="None" energyBinID=""/>
  <parameter name="DirectoryList" run="/srv/rtapipe/jobs/0000/4-1/" results="/srv/rtapipe/jobs/0000/4-1/" runprefix="T820540800_820540860_ENone_None_PNone_None"/>
  <parameter name="AlertInfo" triggerid="None" seqnum="None" contname="None" notice_type="None"/>
  <parameter name="Job" id="4" attempt="1" analysis_type="minutes" origin="live" tstart="2030-01-01T00:00:00.000000Z" tstop="2030-01-01T00:01:00.000000Z"/>
  <parameter name="Tool" title="count" wrapper="/srv/rtapipe/count.py" home="/srv/rtapipe"/>
  <parameter name="Parameters" values="{}"/>
  <parameter name="Observation" title="night" id="1" tstart="2030-01-01T00:00:00.000000Z"/>
  <parameter name="Input.1" data_type="counts" uri="early.txt" observation="night" version="0" tstart="2030-01-01T00:00:00.000000Z" tstop="2030-01-01T00:01:00.000000Z"/>
</run>
