"""How alerts reach a person: filters, readable lines, links and the webhook."""
