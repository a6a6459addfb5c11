"""The method, as functions of tensors. Read `capsules`, `masks`, `adapter` and `network`, in that order."""
