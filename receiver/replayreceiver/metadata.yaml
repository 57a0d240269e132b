type: replay

status:
  class: receiver
  stability:
    beta: [traces, logs]
