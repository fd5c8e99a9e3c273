"""ResNet-18. Its public names are in clkit.course.resnet."""
