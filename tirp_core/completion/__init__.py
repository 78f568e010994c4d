"""For each pattern and prefix: will an instance complete, and when?"""
