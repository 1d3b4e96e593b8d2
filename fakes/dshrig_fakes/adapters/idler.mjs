// What a faulty adapter leaves behind.
setTimeout(() => {}, 120_000)
