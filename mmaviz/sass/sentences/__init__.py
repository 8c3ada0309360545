"""What each family of opcodes does, in words. A function raises where the operands are not its opcode's."""
