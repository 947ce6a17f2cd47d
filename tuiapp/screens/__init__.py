"""The dashboard and the dialogs that open over it."""
