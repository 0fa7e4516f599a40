"""What the same tasks cost in Tine and in its peers. docs/cost.md has the method."""
