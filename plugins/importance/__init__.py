"""Liu, Gong, Loy and Lin, "Person Re-identification: What Features Are Important?"."""
