type: outcomes

status:
  class: receiver
  stability:
    beta: [logs]
