type: policy

status:
  class: processor
  stability:
    beta: [traces]
