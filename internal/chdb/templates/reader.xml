<config>
  <host>127.0.0.1</host>
  <port>{{.TCPPort}}</port>
  <user>{{.Reader.User}}</user>
  <password>{{.Reader.Password}}</password>
  <database>tracewarden</database>
</config>
