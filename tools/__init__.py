"""One thin binary a command, installed as `tt_keras.tools`."""
