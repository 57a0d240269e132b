type: verdicts

status:
  class: exporter
  stability:
    beta: [traces]
