from tests.compatibility.surface.description import describe, to_text

print(to_text(describe()), end="")
