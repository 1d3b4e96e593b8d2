name: Tutor
