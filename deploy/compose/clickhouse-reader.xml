<!-- Grafana's user, who can only read verdicts. -->
<clickhouse>
  <profiles>
    <reader>
      <!-- 2 lets the plugin set a query's time limit. -->
      <readonly>2</readonly>
    </reader>
  </profiles>
  <users>
    <reader>
      <password from_env="READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>reader</profile>
      <grants><query>GRANT SELECT ON tracewarden.*</query></grants>
    </reader>
  </users>
</clickhouse>
