"""The shipped configs, installed as `tt_keras.configs`."""
