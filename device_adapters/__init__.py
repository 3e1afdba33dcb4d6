"""Device protocols as pure translators: MQTT messages in, events out; a request in, messages out."""
