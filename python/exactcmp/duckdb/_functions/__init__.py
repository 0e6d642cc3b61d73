"""The exact SQL functions, such as `exact_eq`: as a native extension, or as macros."""
