"""What every orbwatch process needs: its settings, its log, the clock and the stop signals."""
