"""Speed, memory and regret, measured. Run the modules from the top of the checkout."""
