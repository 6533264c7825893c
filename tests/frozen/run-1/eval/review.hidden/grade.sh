cat review.md
