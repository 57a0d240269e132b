type: web

status:
  class: extension
  stability:
    beta: [extension]
