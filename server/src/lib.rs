//! A live 2D picture that many people watch and any program can drive.
