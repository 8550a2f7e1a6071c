"""What each verb does. Its function takes the `Call`, then the parameters that `app.py` declares."""
