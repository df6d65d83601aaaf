"""What a proposed change of SQL would break or change downstream, judged against what production last ran."""
