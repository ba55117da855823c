interface:
  display_name: "Coda"
  short_description: "Close the session: park open work, or resume it"
