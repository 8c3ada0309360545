format: 1
title: A pasted CuTe layout
about: Read as threads and values over a 16×16 tile, it turns out to be a fragment that has a name.
layout: {text: "((4,8),(2,2,2)):((32,1),(16,8,128))", kind: thread-value, shape: [16, 16], dtype: f16}
