package lookup

func (*entry) respell() {}
