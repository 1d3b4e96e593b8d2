- insert:
    - id: fix-moved-export-icons
      name: fix-moved-export-icons
