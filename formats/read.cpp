namespace prof::formats {}
