"""The paper's pointer-generator, which is trained from scratch."""
