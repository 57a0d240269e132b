type: verdict_spans

status:
  class: connector
  stability:
    beta: [traces_to_traces]
