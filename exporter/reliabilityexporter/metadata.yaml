type: reliability

status:
  class: exporter
  stability:
    beta: [traces]
