"""Write-ups of an event, a pair or a fleet. The page shows the same sections."""
