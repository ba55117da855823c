interface:
  display_name: "Wrap up"
  short_description: "Check what this session left, and clean it up"
