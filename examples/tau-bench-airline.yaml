rules:
  - name: user-confirms-changes
    require_approval:
      tool: [book_reservation, cancel_reservation, update_reservation_*]
      user_confirms: true
