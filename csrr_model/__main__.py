from csrr_model.cli import main

main()
