"""Quality-diversity red-team search for your own chatbot or guardrail."""
