<run id="2" format="1">
  <parameter name="RegionOfInterest" ra="None" dec="None" skypositiontype="" radius="" AlertContour="None" frame="fk5" unit="deg"/>
  <parameter name="TimeIntervals" tmin="2030-01-01T00:00:50.000000Z" tmax="2030-01-01T00:00:50.000000Z" t0="2030-01-01T00:00:50.000000Z" timeunit="iso" timesys="utc"/>
  <parameter name="ScienceToolReference" timestart="51544.5" timeunit="iso" timesys="utc" timeref="LOCAL" skyframe="fk5" skyframeunit="deg"/>
  <parameter name="Energy" emin="None" emax="None" energyBinID=""/>
  <parameter name="DirectoryList" run="/srv/rtapipe/jobs/0000/2-1/" results="/srv/rtapipe/jobs/0000/2-1/" runprefix="T820540850_820540850_ENone_None_PNone_None"/>
  <parameter name="AlertInfo" triggerid="burst-1" seqnum="0" contname="None" notice_type="notice"/>
  <parameter name="Job" id="2" attempt="1" analysis_type="faulty" origin="live" tstart="2030-01-01T00:00:50.000000Z" tstop="2030-01-01T00:00:50.000000Z"/>
  <parameter name="Tool" title="count" wrapper="/srv/rtapipe/count.py" home="/srv/rtapipe"/>
  <parameter name="Parameters" values="{&quot;fail&quot;: true, &quot;note&quot;: &quot;\u00e9 &amp; &lt;b&gt;&quot;}"/>
  <parameter name="Event" trigger_id="burst-1" instrument="example.org/monitor" role="observation" notice_type="notice" revision="0" ra_deg="83.6" dec_deg="22.0" error_deg="1.0" time="2030-01-01T00:00:50.000000Z"/>
</run>
