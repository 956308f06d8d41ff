package hostrun

const onlyDirectory = 0
