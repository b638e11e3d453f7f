"""Intone over REST and WebSocket. `server.serve` runs the app that `app.create_app` builds."""
