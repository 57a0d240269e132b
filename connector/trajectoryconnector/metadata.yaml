type: trajectory

status:
  class: connector
  stability:
    beta: [traces_to_traces, logs_to_traces]
