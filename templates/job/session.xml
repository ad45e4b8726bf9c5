<session id="{{ analysissessionid }}" runid="{{ runid }}">
  <parameter name="DirectoryList" results="{{ diroutputresults }}"/>
</session>
