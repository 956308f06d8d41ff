package layout

func (*entry) respell() {}
