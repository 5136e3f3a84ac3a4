"""What every orbwatch process needs: its settings and its log."""
