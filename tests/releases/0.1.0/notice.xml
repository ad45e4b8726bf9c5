<voe:VOEvent xmlns:voe="http://www.ivoa.net/xml/VOEvent/v2.0" version="2.0"
  ivorn="ivo://example.org/monitor#burst-1" role="observation">
  <Who><Date>2030-01-01T00:01:00</Date></Who>
  <WhereWhen><ObsDataLocation><ObservationLocation><AstroCoords coord_system_id="UTC-ICRS-GEO">
    <Time><TimeInstant><ISOTime>2030-01-01T00:00:50</ISOTime></TimeInstant></Time>
    <Position2D unit="deg"><Value2><C1>83.6</C1><C2>22</C2></Value2><Error2Radius>1</Error2Radius>
    </Position2D>
  </AstroCoords></ObservationLocation></ObsDataLocation></WhereWhen>
</voe:VOEvent>
