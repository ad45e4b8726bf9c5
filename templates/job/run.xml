<run id="{{ runid }}" format="1">
  <parameter name="RegionOfInterest" {% if skyrefname == "galactic" %}l="{{ l }}" b="{{ b }}"{% else %}ra="{{ ra }}" dec="{{ dec }}"{% endif %} skypositiontype="{{ skypositiontype }}" radius="{{ radius }}" AlertContour="{{ contour_name }}" frame="{{ skyrefname }}" unit="deg"/>
  <parameter name="TimeIntervals" tmin="{{ tstart }}" tmax="{{ tstop }}" t0="{{ tzero }}" timeunit="{{ timerefunit }}" timesys="{{ timerefname }}"/>
  <parameter name="ScienceToolReference" timestart="51544.5" timeunit="{{ timerefunit }}" timesys="{{ timerefname }}" timeref="LOCAL" skyframe="{{ skyrefname }}" skyframeunit="deg"/>
  <parameter name="Energy" emin="{{ emin }}" emax="{{ emax }}" energyBinID=""/>
  <parameter name="DirectoryList" run="{{ diroutputrun }}" results="{{ diroutputresults }}" runprefix="{{ runprefix }}"/>
  <parameter name="AlertInfo" triggerid="{{ triggerid }}" seqnum="{{ seqnum }}" contname="{{ contour_name }}" notice_type="{{ notice_type }}"/>
{{ description | elements }}{% block parameters %}{% endblock %}
</run>
