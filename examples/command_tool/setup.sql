-- Copy ctcount.py to the pipeline's folder, then: rtapipe sql setup.sql
-- `python3` must have astropy. Tags are written #@name@# or {{ name }}.
INSERT INTO science_tool (name, command, clock, frame, template) VALUES (
  'ctcount', 'python3 {{ home }}/ctcount.py -runconf run.xml', 'mjd', 'fk5',
'<run id="#@runid@#">
  <parameter name="RegionOfInterest" ra="#@ra@#" dec="#@dec@#" radius="#@radius@#" frame="#@skyrefname@#" unit="deg"/>
  <parameter name="TimeIntervals" tmin="#@tstart@#" tmax="#@tstop@#" timeunit="#@timerefunit@#" timesys="#@timerefname@#"/>
  <parameter name="Energy" emin="{{ emin or 0 }}" emax="{{ emax or 1000 }}"/>
  <parameter name="DirectoryList" run="#@diroutputrun@#" results="#@diroutputresults@#" runprefix="#@runprefix@#"/>
{% for input in inputs %}  <parameter name="EventList{{ loop.index }}" file="{{ input.path }}" tmin="{{ input.tstart }}" tmax="{{ input.tstop }}"/>
{% endfor %}</run>
');

INSERT INTO data_type (name) VALUES ('dl3');
INSERT INTO analysis_type (name, science_tool, starts_on, position, parameters)
  VALUES ('crab_counts', 'ctcount', 'data', 'sources', '{"radius_deg": 0.11}');
INSERT INTO analysis_type_input (analysis_type, data_type) VALUES ('crab_counts', 'dl3');
INSERT INTO analysis_type_source (analysis_type, name, ra_deg, dec_deg)
  VALUES ('crab_counts', 'Crab', 83.63308, 22.0145);
